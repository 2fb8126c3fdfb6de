"""Taking up a changed configuration without a restart."""
