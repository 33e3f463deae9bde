"""Sets a workspace up, and checks each link from lesson to pull request."""
