"""What every use case needs: the transaction, jobs and ports."""
