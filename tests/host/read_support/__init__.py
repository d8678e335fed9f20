# SPDX-License-Identifier: GPL-2.0
"""What the tests of report, summary, export and open share."""
