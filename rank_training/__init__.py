"""Pair mining, folds, training the rerank, baselines and evaluation."""
