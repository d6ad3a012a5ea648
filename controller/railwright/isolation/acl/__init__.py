"""The ACL back end: permit and deny rules on each host port."""
