//! What is built from ordinary operations, and so needs no back-end code and no derivative rule.
