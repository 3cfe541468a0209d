"""A worker for RunPod's serverless endpoints, which takes the jobs and variables of RunPod's own vLLM worker."""
