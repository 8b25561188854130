"""Keeps results where people query them: in SQL tables, or in one flat file.

`rows` turns an event into rows of the `tables`, and `store` writes them to a `database`. `service` feeds the store from
Kafka, with a `cursor` on each partition and its `offsets` in the same transaction.
"""
