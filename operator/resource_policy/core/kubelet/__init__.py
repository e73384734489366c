"""What the kubelet does."""
