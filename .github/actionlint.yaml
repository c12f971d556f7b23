self-hosted-runner:
  labels: [android, ios, iphone, pixel, galaxy, xperia]
