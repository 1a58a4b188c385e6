"""The spaCy adapter. Every pipeline on the machine imports `factory`, so this imports nothing."""

#: The name under which spaCy knows the component.
FACTORY = "informed_wsd"
