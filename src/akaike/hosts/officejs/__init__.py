"""Excel on Mac, Windows and the web: an Office.js add-in, served with its report page by `akaike serve`."""
