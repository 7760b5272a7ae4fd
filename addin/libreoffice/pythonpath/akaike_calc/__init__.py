"""The part of the add-in that runs inside LibreOffice, with its Python and the standard library only."""
