"""Plans how many items people should label, and draws them."""
