"""Characters, props and jellies that step live, and the hands that meddle with them."""
