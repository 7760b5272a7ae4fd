"""Excel for Windows: an .xlam whose VBA reaches the installed akaike through xlwings."""
