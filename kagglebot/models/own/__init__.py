"""Users' own estimators and networks, as models like ours."""
