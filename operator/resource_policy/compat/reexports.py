"""Names that one module passed on from another."""

import logging

from resource_policy.api.exemption import NamespaceName as NamespaceName
from resource_policy.api.exemption import Time as Time
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import some_names as some_names
from resource_policy.core.workloads.assessment import fate as fate

LABELS_UNKNOWN = Check.NAMESPACE_LABELS_UNKNOWN.value
log = logging.getLogger("resource_policy.controller.watch.session")
