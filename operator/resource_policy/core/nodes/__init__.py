"""What the scheduler and the kubelet do: messages, placement, fit and pressure."""
