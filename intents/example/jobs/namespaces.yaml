apiVersion: v1
kind: Namespace
metadata:
  name: vision
---
apiVersion: v1
kind: Namespace
metadata:
  name: speech
