"""What people and spreadsheets write in a cell: text, numbers, lists and dates."""
