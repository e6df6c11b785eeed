"""What an audit gives: findings, the report that holds them, and whether it passes."""
