"""`resource-policy explain`, for each kind of target."""
