# SPDX-License-Identifier: GPL-2.0
"""The hotplug test at full length."""

import test_power


class Hotplug(test_power.Hotplug):
    toggles = 200
