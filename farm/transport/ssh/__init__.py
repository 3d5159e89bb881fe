"""SSH through fabric and paramiko, with the settings and the checks of the user's own `ssh`."""
