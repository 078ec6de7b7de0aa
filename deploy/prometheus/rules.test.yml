# promtool test rules rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: one worker down is no outage, and both are
    interval: 1m
    input_series:
      - {series: 'up{job="streamproc",instance="a"}', values: 0x20}
      - {series: 'up{job="streamproc",instance="b"}', values: 1x9 0x10}
    alert_rule_test:
      - {alertname: StreamprocNoWorker, eval_time: 9m}
      - alertname: StreamprocNoWorker
        eval_time: 14m
        exp_alerts: [{exp_labels: {severity: page}, exp_annotations: {summary: No worker answers.}}]

  - name: a stall is still reported after the worker has restarted
    interval: 1m
    input_series:
      - {series: 'streamproc_stalled_seconds{instance="a"}', values: 0 30 90 150 0x20}
    alert_rule_test:
      - {alertname: StreamprocStalled, eval_time: 2m}
      - alertname: StreamprocStalled
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: page, instance: a}
            exp_annotations: {summary: Work has waited on a without progress.}
      - {alertname: StreamprocStalled, eval_time: 15m}

  - name: one restart is an upgrade, and many are a fault
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="streamproc",instance="a"}', values: 1x4 2x5}
      - {series: 'process_start_time_seconds{job="streamproc",instance="b"}', values: 0+60x10}
    alert_rule_test:
      - alertname: StreamprocRestarting
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: page, job: streamproc, instance: b}
            exp_annotations: {summary: b keeps exiting.}

  - name: a backlog that grows is reported, and a large one that shrinks is not
    interval: 1m
    input_series:
      - {series: 'streamproc_lag_records{topic="papers"}', values: 200+10x40}
      - {series: 'streamproc_lag_records{topic="inbox"}', values: 90000-100x40}
      - {series: 'streamproc_lag_records{topic="decisions"}', values: 3x40}
    alert_rule_test:
      - alertname: StreamprocLagging
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: ticket, topic: papers}
            exp_annotations: {summary: The backlog on papers is not shrinking.}

  - name: a single dead letter is reported for an hour
    interval: 1m
    input_series:
      - {series: 'streamproc_dead_letters_total{topic="papers"}', values: 0x4 1x80}
      - {series: 'streamproc_dead_letters_total{topic="reviews"}', values: 0x85}
    alert_rule_test:
      - alertname: StreamprocDeadLetters
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: ticket, topic: papers}
            exp_annotations: {summary: Records on papers could not be used.}
      - {alertname: StreamprocDeadLetters, eval_time: 70m}

  - name: a feed that stays silent is reported, and one that fails briefly is not
    interval: 1m
    input_series:
      - {series: 'streamproc_feeds{state="ok"}', values: 5x70}
      - {series: 'streamproc_feeds{state="silent"}', values: 2x70}
      - {series: 'streamproc_feeds{state="failing"}', values: 0x50 1x19}
    alert_rule_test:
      - alertname: StreamprocFeedTrouble
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: ticket, state: silent}
            exp_annotations: {summary: "Feeds that are silent: 2."}

  - name: a model may grow 30 days old, but not 32
    interval: 1m
    input_series:
      - {series: streamproc_model_age_seconds, values: 2592000x69 2764800x70}
    alert_rule_test:
      - {alertname: StreamprocStaleModel, eval_time: 69m}
      - alertname: StreamprocStaleModel
        eval_time: 135m
        exp_alerts: [{exp_labels: {severity: ticket}, exp_annotations: {summary: A model is overdue for retraining.}}]

  - name: a flood is one review's load, not the sum over workers
    interval: 1m
    input_series:
      - {series: 'streamproc_busiest_review_recommendations{instance="a"}', values: 600 600}
      - {series: 'streamproc_busiest_review_recommendations{instance="b"}', values: 600 1500}
    alert_rule_test:
      - {alertname: StreamprocFlood, eval_time: 0m}
      - alertname: StreamprocFlood
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: One review was sent 1500 papers within an hour.}

  - name: what a worker counted before its first scrape is reported too, for an hour
    interval: 1m
    input_series:
      - {series: 'streamproc_alerts_total{kind="expired"}', values: 1x80}
      - {series: 'streamproc_alerts_total{kind="set_aside"}', values: 0x69 1x10}
      - {series: 'streamproc_alerts_total{kind="parked"}', values: 0x69 1x10}
    alert_rule_test:
      - alertname: StreamprocExpired
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: Papers expired before any worker read them.}
      - {alertname: StreamprocExpired, eval_time: 70m}
      - {alertname: StreamprocSetAside, eval_time: 60m}
      - alertname: StreamprocSetAside
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: A record crashed a stage and was set aside.}
      - alertname: StreamprocParked
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: Papers or decisions have waited long for their review.}
