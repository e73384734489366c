"""Reading what containers have used. Only the commands do this, and never the operator."""
