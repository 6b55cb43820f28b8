"""Why a pod landed where it did, or did not."""
