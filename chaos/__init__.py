"""A seeded fault run on a real Kafka cluster, and an audit of what came through it."""
