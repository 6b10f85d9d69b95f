// SPDX-License-Identifier: GPL-2.0-or-later
/* What a source of evidence can say. Unknown changes nothing. */
#pragma once

enum evidence {
	EVIDENCE_UNKNOWN,
	EVIDENCE_YES,
	EVIDENCE_NO,
};
