//! Verdicts, blame, signatures, reduction and the findings folder.
