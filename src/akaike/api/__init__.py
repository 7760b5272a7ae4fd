"""The public Python functions, which `akaike` exports. They convert arguments and call the pipeline."""
