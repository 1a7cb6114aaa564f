"""How an author's test, which runs in the judge, uses objects that stay in the student's process.

Requests go to the student as pickles. Replies come back as plain values, and are never unpickled.
"""
