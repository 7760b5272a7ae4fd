"""LibreOffice Calc: an extension that passes each call to the installed akaike."""
