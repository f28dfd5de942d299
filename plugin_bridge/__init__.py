"""The table document, the engines behind one small protocol, the hybrid query and the rerank."""
