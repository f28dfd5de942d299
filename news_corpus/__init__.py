"""Tables and articles: their records, their readers, and the base error."""
