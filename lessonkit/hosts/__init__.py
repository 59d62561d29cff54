"""The MkDocs plugin, the Markdown extension and the command line. Nothing else imports MkDocs."""
