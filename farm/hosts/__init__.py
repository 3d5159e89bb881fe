"""The hosts that a user has registered."""

from farm.hosts.host import Host
from farm.hosts.registry import find_hosts_file, load_hosts, select_hosts

__all__ = ["Host", "find_hosts_file", "load_hosts", "select_hosts"]
