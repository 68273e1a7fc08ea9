"""Reading tables and gridded files."""
