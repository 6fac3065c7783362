sources:
  - name: shop
    schema: public
    tables:
      - name: orders
        config:
          event_time: ordered_at
      - name: revision
