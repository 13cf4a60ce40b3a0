"""The parts that every client with append-only JSONL files shares."""
