"""What the classes of the rules define: operators, caches, enums, records and the methods of their bases."""
