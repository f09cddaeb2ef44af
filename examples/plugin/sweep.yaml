program: vseg
command: ["${env}", "${program}", fit, "${args}"]
method: grid
parameters:
  config: {value: forecast.yaml}
  model.forecast_weight: {values: [0.1, 1.0]}
