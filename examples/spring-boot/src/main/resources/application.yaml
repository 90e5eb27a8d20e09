ringstream:
  redis: localhost:6379
  streams:
    shop-orders:
      retention:
        max-age: 7d
