//! Bytes to a well-typed HLSL program that ends.
