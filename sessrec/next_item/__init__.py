"""Which item of the catalogue comes next?"""
