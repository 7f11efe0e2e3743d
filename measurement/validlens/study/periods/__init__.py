"""A validated instrument in use: the series of periods, what changed, and whether the evidence still holds."""
