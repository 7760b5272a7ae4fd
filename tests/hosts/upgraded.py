"""Importing this gives akaike one more function, as an upgrade would."""

from hosts.later_function import declare_function

declare_function()
