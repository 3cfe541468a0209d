# The server's settings: see docs/settings.md. Name a model, unless one is baked into the image.
# model_name_or_path: OWNER/REPOSITORY

# No one is there to agree to a download.
"yes": true

# Raise terminationGracePeriodSeconds in deployment.yaml by as much as you raise this.
drain_timeout: 30
