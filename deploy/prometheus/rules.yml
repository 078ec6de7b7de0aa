# docs/operations.md says what to do about each alert.
groups:
  - name: streamproc
    rules:
      - alert: StreamprocNoWorker
        expr: absent(up{job="streamproc"} == 1)
        for: 3m
        labels: {severity: page}
        annotations: {summary: No worker answers.}

      - alert: StreamprocStalled
        # A stalled worker exits and its gauge starts again, so the worst of the last minutes counts.
        expr: max_over_time(streamproc_stalled_seconds[10m]) > 120
        labels: {severity: page}
        annotations: {summary: "Work has waited on {{ $labels.instance }} without progress."}

      - alert: StreamprocRestarting
        expr: changes(process_start_time_seconds{job="streamproc"}[30m]) > 3
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} keeps exiting."}

      - alert: StreamprocLagging
        # Records differ too much in size for a count to be a limit. A backlog that never clears is one.
        expr: >
          sum by (topic) (streamproc_lag_records) > 100
          and sum by (topic) (streamproc_lag_records) >= sum by (topic) (streamproc_lag_records offset 15m)
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "The backlog on {{ $labels.topic }} is not shrinking."}

      - alert: StreamprocDeadLetters
        expr: sum by (topic) (increase(streamproc_dead_letters_total[1h])) > 0
        labels: {severity: ticket}
        annotations: {summary: "Records on {{ $labels.topic }} could not be used."}

      # These three may be counted before a new worker's first scrape, which `increase` would not show.
      - alert: StreamprocSetAside
        expr: >
          sum(streamproc_alerts_total{kind="set_aside"} > (streamproc_alerts_total offset 1h or 0 * streamproc_alerts_total)) > 0
        labels: {severity: ticket}
        annotations: {summary: A record crashed a stage and was set aside.}

      - alert: StreamprocExpired
        expr: >
          sum(streamproc_alerts_total{kind="expired"} > (streamproc_alerts_total offset 1h or 0 * streamproc_alerts_total)) > 0
        labels: {severity: page}
        annotations: {summary: Papers expired before any worker read them.}

      - alert: StreamprocParked
        expr: >
          sum(streamproc_alerts_total{kind="parked"} > (streamproc_alerts_total offset 1h or 0 * streamproc_alerts_total)) > 0
        labels: {severity: ticket}
        annotations: {summary: Papers or decisions have waited long for their review.}

      - alert: StreamprocFeedTrouble
        expr: sum by (state) (streamproc_feeds{state=~"failing|silent"}) > 0
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: "Feeds that are {{ $labels.state }}: {{ $value }}."}

      - alert: StreamprocStaleModel
        # Every model is rebuilt after 30 days at the latest.
        expr: max(streamproc_model_age_seconds) > 31 * 86400
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: A model is overdue for retraining.}

      - alert: StreamprocFlood
        expr: max(streamproc_busiest_review_recommendations) > 1000
        labels: {severity: ticket}
        annotations: {summary: "One review was sent {{ $value }} papers within an hour."}
