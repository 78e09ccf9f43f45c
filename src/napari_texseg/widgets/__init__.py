"""Qt docks. They only show the state that `viewer` keeps."""
