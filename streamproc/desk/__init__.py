"""What a team does with its reviews: queues, leases, ranking in the background, and what each person may see."""
