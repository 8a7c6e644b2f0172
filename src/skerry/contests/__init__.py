"""Baekjoon problems 17472 and 1941."""
