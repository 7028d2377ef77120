"""What the API says of itself, generated from the route table. It loads on first use."""
